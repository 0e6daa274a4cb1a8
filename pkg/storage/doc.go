// Package storage holds Waybill's domain types and every change to its state. The rules are written here once; the
// MySQL, PostgreSQL and SQLite dialects below only run statements. Get a [Store] from waybill.Open.
//
// A file's name begins with its feature:
//
//   - ingest, outbox and relay take events in.
//   - claim, consumer and send hand them out. order keeps a subject's events in line, and promote makes due ones ready.
//   - filter decides which events a subscription or a consumer takes, by their content.
//   - queue, source and subscription hold the configuration.
//   - event, delivery, status, health and explain answer questions.
//   - catalogue describes event types, keeps the internal ones from tenants, and validates payloads.
//   - access, session, tenant and audit are about who may do what, and who has done what.
//   - retention removes what is old, once archive has kept it. erasure removes what is personal.
//   - partition takes each call on a sharded keyspace to the store of one partition, or gathers from several.
//   - store runs the transactions, and sends their statements in few round trips.
//
// Some names only join this package to Waybill's own background jobs, and an application has no use for them: [New],
// [Budget], [Config], [EventRef], [Upkeep], [Report], [Room], [Session], [Sessions], [StoredPayload], [Sweep],
// [Swept], [Target], [TargetSecret], [Turn], [Want] and [Watcher].
//
// Invariants:
//
//   - A nil error follows the commit. After [ErrUnavailable] the change may or may not have been made.
//   - Callers that come at the same time may share a transaction, and each gets the result that it would get alone.
//   - A delivery changes only in a transaction that holds its row. Only a pending one can be claimed.
//   - A lease counts while its token matches and it has not expired on the database's clock.
//   - A finished delivery never changes state. A replay is a new delivery.
//   - Whoever adds a delivery to a stored event locks the event first, and then any delivery of it.
//   - In a keyed mode, only a subject's first unfinished delivery is not blocked. Whoever changes that holds its row.
//   - Outbox events get their positions under one lock, with no gaps. No consumer is behind the low-water mark.
//   - A store from [Store.As] reaches a delivery or an attempt only through a queue that its key may see.
//   - An erased event gets no new delivery, and no claim returns it.
//   - An administrative change and its entry in the audit log commit together.
//   - No operation reads more rows because there is more history. The counts of a dry run are the exception.
//   - Waybill's own transactions run at READ COMMITTED and are run again after a deadlock. The caller's never are.
//   - An update of a JSON column keeps the keys that this version does not know.
package storage
