// Package masking removes the values of Secrets from messages and objects. Libraries and API servers quote
// the values that they reject, and more people can read Events than Secrets. It is pure: it reads no
// clock, file or API.
package masking
