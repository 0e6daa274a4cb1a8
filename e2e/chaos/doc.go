// Package chaos is the fault suite. Three real waybill serve processes and two workers run under steady load while
// faults are done to them, their connections and their database. Package checker then judges what the clients saw.
//
// A seed fixes the order of the faults, their victims and their lengths, but not how the processes are scheduled.
// make test-faults does a few faults on the shared test servers. make chaos does all kinds on servers of its own, holds
// Waybill to its deadline for recovery, and shows that the checker catches each mutant. make test-vitess does them to
// a sharded keyspace on a real cluster, which it also reshards.
package chaos
