package delivery

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// containerPaths are the paths of the containers in a Pod, in a kind with a pod template, and in a CronJob.
var containerPaths = [][]string{
	{"spec", "containers"},
	{"spec", "template", "spec", "containers"},
	{"spec", "jobTemplate", "spec", "template", "spec", "containers"},
}

// imagesOf returns the images of a workload's containers, and nil for any other object.
func imagesOf(object *unstructured.Unstructured) []string {
	var images []string
	for _, path := range containerPaths {
		found, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		containers, _ := found.([]any)
		for _, container := range containers {
			fields, _ := container.(map[string]any)
			if image, _ := fields["image"].(string); image != "" {
				images = append(images, image)
			}
		}
	}
	return images
}
