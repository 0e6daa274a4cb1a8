// Package chaos is the fault suite. Three real waybill serve processes and two workers run under steady load while faults are
// done to them, to their connections and to their database. Package checker then judges what the clients saw.
//
// A seed fixes the order of the faults, their victims and their lengths, but not how the processes are scheduled.
// make test runs a few faults on the shared test servers, and make chaos runs all kinds on servers of its own.
package chaos
