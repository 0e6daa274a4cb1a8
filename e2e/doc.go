// Package e2e tests Waybill from outside: the released binary, the README's commands, a browser and the vendors' own SDKs.
// It is a module of its own, so that what it needs stays out of Waybill's go.mod.
package e2e
