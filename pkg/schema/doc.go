// Package schema keeps tables current: Waybill's, and with [Options.Tables] an application's own. waybill.Open calls
// [EnsureSchema], and the client's Run calls [BuildIndexes]. Call them, [Plan] or [Apply] yourself to change the schema
// at another moment, under another role, or with no other part of Waybill. [Fence] shuts older binaries out, once you
// no longer need to roll back.
//
// The .sql files in the folders mysql, postgres and sqlite are the only definition of the tables, both here and for
// sqlc. There are no migration steps: the files are compared with the live database, and what is missing is added.
// One parser for each dialect reads both the files and the server's own description of a table. Where two expressions
// still differ in their text, the server says with EXPLAIN whether they are the same.
//
// On a sharded Vitess keyspace, each partition is planned as a database of its own, from the files of mysql and
// partitioned, and on every shard. [PrintVSchema] gives the VSchema that they need.
//
// Invariants:
//
//   - Only Fence drops or alters anything that works. An extra object is left alone, and a changed one is reported.
//   - A current database sees only reads: no DDL and no lock.
//   - Each change runs on the connection that holds an advisory lock. Startup's lock is not the one for building a
//     large index, so no start waits for a build.
//   - A statement waits only briefly for a table, since live queries queue behind it.
//   - When a call returns, none of its statements is still running on the server.
package schema
