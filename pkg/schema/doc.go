// Package schema keeps Waybill's tables current. waybill.Open calls it; call [EnsureSchema] yourself to change the
// schema at another moment, or under another role, than the one that runs Waybill.
//
// The .sql files in the folders mysql, postgres and sqlite are the only definition of the tables, both here and for
// sqlc. There are no migration steps: the files are compared with the live database, and what is missing is added.
//
// Invariants:
//
//   - Nothing is ever dropped or altered. An extra object is left alone, and a changed one is reported.
//   - A current database sees only catalog reads: no DDL and no lock.
//   - Changes are made by one process at a time, on the connection that holds the advisory lock.
package schema
