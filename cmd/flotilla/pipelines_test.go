package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// make lint checks the workflow with actionlint, which knows nothing of Flotilla's flags.
func TestTheCommandsOfTheGitHubWorkflowGetAsFarAsTheHub(t *testing.T) {
	workflow, err := os.ReadFile("../../examples/pipelines/github-preview.yaml")
	if err != nil {
		t.Fatal(err)
	}
	commands := regexp.MustCompile(`flotilla preview [^>\n]*`).FindAllString(string(workflow), -1)
	if len(commands) != 2 {
		t.Fatalf("found the commands %q, want up and down", commands)
	}
	for _, command := range commands {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(command, "app.yaml", "../../examples/shop.yaml", 1))
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "PREVIEW=pr-7", "NAMESPACE=default", "IMAGE=example.com/storefront:7"}
		if out, _ := cmd.CombinedOutput(); !strings.HasPrefix(string(out), "there is no kubeconfig for the hub") {
			t.Errorf("%s printed:\n%s", command, out)
		}
	}
}
