// Package evaluator is imported to make CUE use the evaluator that
// KubeVela's chart chooses for vela-core. It imports no part of CUE or
// KubeVela, so that it starts before their packages first read the setting.
package evaluator

import "os"

func init() {
	if _, chosen := os.LookupEnv("CUE_EXPERIMENT"); !chosen {
		_ = os.Setenv("CUE_EXPERIMENT", "evalv3=0,keepvalidators=0")
	}
}
