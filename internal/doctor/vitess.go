package doctor

import (
	"context"
	"database/sql"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
)

// vitessMessage is the default size of the largest statement that a vtgate can pass to a tablet. SQL cannot read the setting.
const vitessMessage units.Size = 16 * units.MiB

// vitess is MySQL behind a vtgate.
type vitess struct {
	mysql
}

// clockQuery names a table, or the vtgate would answer from its own clock.
func (v vitess) clockQuery() string {
	return v.mysql.clockQuery() + " FROM information_schema.schemata WHERE schema_name = DATABASE()"
}

func (vitess) transactions(context.Context, *sql.DB, time.Duration) ([]transaction, []Finding, error) {
	return nil, []Finding{skipped("a vtgate does not show transactions, and a tablet ends those that last long",
		"look at the tablet's MySQL for any that do not go through Vitess")}, nil
}

func (e *examination) checkVitessLimits() []Finding {
	if !e.db.Vitess || e.payload < vitessMessage {
		return nil
	}
	return []Finding{warning("by default Vitess stores no payload of "+vitessMessage.String()+" or more, and the settings admit "+
		e.payload.String(), "keep ingest.max_body and outbox.max_payload below it, unless --grpc-max-message-size is "+
		"higher on every vtgate and tablet")}
}
