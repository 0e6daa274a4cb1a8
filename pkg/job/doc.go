// Package job gives jobs Go types. A [Type] says what a job's arguments are, and both enqueues and handles it, so the
// two sides cannot disagree. A [Router] sends each job to its type's handler, through any middleware.
//
// Arguments and results are JSON, so a program in another language can enqueue or work the same jobs over HTTP.
package job
