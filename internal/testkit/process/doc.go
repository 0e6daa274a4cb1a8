// Package process runs a server on loopback for a test, so that it can be killed and started again, and never outlives the test.
package process
