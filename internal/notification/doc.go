// Package notification formats a message for Slack, Microsoft Teams or a webhook, and makes one attempt to send it.
//
// It reads no Kubernetes object and keeps no state: controller/notify decides what to send, and when to try again.
// A target's address is a credential, so no error of this package has any part of the address, the key or the
// receiver's answer.
package notification
