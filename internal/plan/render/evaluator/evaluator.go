// Package evaluator is imported for its side effect: it sets CUE_EXPERIMENT, so that CUE uses the same evaluator as
// KubeVela's chart chooses for vela-core. It imports nothing from CUE or KubeVela, so that it is initialized before
// their packages first read the variable.
package evaluator

import "os"

func init() {
	if _, chosen := os.LookupEnv("CUE_EXPERIMENT"); !chosen {
		_ = os.Setenv("CUE_EXPERIMENT", "evalv3=0,keepvalidators=0")
	}
}
