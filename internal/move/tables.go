package move

import (
	"context"
	"database/sql"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database/partition"
)

// table says where the rows of one go, and how they change. Its expressions call the old row t, and the partition's number
// and base $part and $base.
type table struct {
	// name is without its prefix.
	name string

	key         string
	isBinaryKey bool
	size        string

	// A row goes to each partition that the expression part gives, after the join. If that is NULL, it goes to the home of the
	// text that label gives. If that is empty too, it goes to the first partition, or to all if the table isCommon.
	join, part, label string
	isCommon          bool

	// changes has the expression for each column that is not copied as it is.
	changes map[string]string

	// adjust finishes some rows that have just been copied into a partition.
	adjust func(m *mover, ctx context.Context, tx *sql.Tx, p partition.Number, keys string) error
}

func (t table) source() string {
	if t.name == "outbox" {
		return closedOutbox
	}
	return "waybill_" + t.name
}

// Each of these joins gives a row's home as h.part, or its queue as q.
const (
	ofEvent    = " LEFT JOIN waybill_move_places h ON h.event_id = t.event_id AND h.is_home"
	ofDelivery = " LEFT JOIN waybill_deliveries d ON d.id = t.delivery_id" +
		" LEFT JOIN waybill_move_places h ON h.event_id = d.event_id AND h.is_home"
	ofQueue = " LEFT JOIN waybill_queues q ON q.id = t.queue_id"
)

var newDeliveryID = map[string]string{"delivery_id": "t.delivery_id + $base"}

// onlyInFirst is for what the store adds up over the copies.
func onlyInFirst(column, otherwise string) string {
	return "IF($part = 0, t." + column + ", " + otherwise + ")"
}

// onlyInKeeper is for a subscription's run of failures, whose end each copy that had it would announce.
func onlyInKeeper(column string) string {
	return "IF($part = 0 OR t.tenant <> '', t." + column + ", NULL)"
}

// Queues and events keep their rows' ids. Subjects' and jobs' keys are hashes of a queue's id, and a source lists those of its
// subscriptions. Logins, forms and the sweeps' leases are left behind.
var tables = []table{
	{name: "queues", key: "id", label: "t.tenant", isCommon: true},
	{name: "sources", key: "queue_id", isCommon: true},
	{
		name: "subscriptions", key: "queue_id", label: "t.tenant", isCommon: true, adjust: (*mover).adjustSubscriptions,
		changes: map[string]string{
			"failing_since": onlyInKeeper("failing_since"),
			"failed_at":     onlyInKeeper("failed_at"),
			"announced_at":  onlyInKeeper("announced_at"),
		},
	},
	{name: "api_keys", key: "id", isCommon: true},
	{name: "event_types", key: "name", isBinaryKey: true, size: bytesOf("json_schema", "example"), isCommon: true},
	{name: "erasures", key: "id", isCommon: true, changes: map[string]string{"progress": onlyInFirst("progress", "'{}'")}},
	{name: "schedules", key: "name", isBinaryKey: true, size: bytesOf("payload"), label: "t.queue"},
	{name: "tenants", key: "tenant", isBinaryKey: true, label: "t.tenant"},
	{name: "activity", key: "id", size: bytesOf("series"), label: "t.tenant"},

	// Lists and erasures search these in every partition. In the first, they keep their ids.
	{name: "audit", key: "id"},
	{name: "archives", key: "id", size: bytesOf("digests")},
	{name: "rejected", key: "id", size: bytesOf("payload", "payload_bytes", "metadata")},

	{
		name: "events", key: "id", size: "size", join: " LEFT JOIN waybill_move_places h ON h.event_id = t.id", part: "h.part",
		changes: map[string]string{
			"position": "(SELECT position FROM waybill_move_places WHERE event_id = t.id AND part = $part)",
		},
	},
	{
		name: "deliveries", key: "id", join: ofEvent + ofQueue, part: "h.part", label: "q.tenant",
		changes: map[string]string{
			"id":          "t.id + $base",
			"replay_of":   "IF(t.replay_of > 0, t.replay_of + $base, t.replay_of)", // It is 0 if it was made from history.
			"replayed_by": "IF(t.replayed_by > 0, t.replayed_by + $base, t.replayed_by)",
		},
	},
	{
		name: "attempts", key: "id", size: bytesOf("error", "response"), join: ofDelivery + ofQueue, part: "h.part",
		label: "q.tenant", changes: newDeliveryID,
	},
	{
		name: "reports", key: "delivery_id", size: bytesOf("progress", "result"), join: ofDelivery, part: "h.part",
		changes: newDeliveryID,
	},
	{name: "lanes", key: "delivery_id", join: ofDelivery, part: "h.part", changes: newDeliveryID},
	{name: "job_keys", key: "key_hash", isBinaryKey: true, join: ofDelivery, part: "h.part", changes: newDeliveryID},
	{name: "removals", key: "delivery_id", join: ofEvent, part: "h.part", changes: newDeliveryID},
	{
		name: "subjects", key: "subject_key", isBinaryKey: true, part: "h.part", adjust: (*mover).adjustLines,
		join: " LEFT JOIN waybill_deliveries d ON d.subject_key = t.subject_key" +
			" LEFT JOIN waybill_move_places h ON h.event_id = d.event_id AND h.is_home",
	},
	{
		name: "consumers", key: "queue_id", isCommon: true, adjust: (*mover).adjustConsumers,
		changes: map[string]string{"missed": onlyInFirst("missed", "0")},
	},
}

// outbox goes into the partitions' own, which are relayed before whatever is staged in the keyspace.
var outbox = table{name: "outbox", key: "id", size: bytesOf("payload", "payload_bytes", "metadata")}

func bytesOf(columns ...string) string {
	return strings.Join(slicex.Map(columns, func(column string) string { return "coalesce(length(" + column + "), 0)" }), " + ")
}
