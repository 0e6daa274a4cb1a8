// Package sdks holds the TypeScript SDK, the Python SDK and the Go client to one set of scenarios, against the real binary.
// make test-sdks runs it. Each SDK is first packed, and installed outside the checkout.
//
// The scenarios drive a subject: a small program, the same in each language, which prints a line for what its handlers do.
//
//	work QUEUE CONCURRENCY LEASE_MS DRAIN_MS   runs a worker
//	route QUEUE NAME...                        runs a router whose handlers return the names that they have in it
//	consume NAME BATCH_SIZE LEASE_MS DRAIN_MS  runs a consumer
//	call QUEUE                                 enqueues, waits for results, and reads lists
//	emit DRIVER URL SCHEMA FILE                emits the batches of a file in transactions; the Go subject lacks it
//
// A job's type says what its handler does, and its subject is its name in the output. A handler that holds goes on when a
// file of that name is in its working folder. The subjects are testdata/subject/main.go, sdk/typescript/test/subject.ts
// and sdk/python/tests/subject.py.
package sdks
