package database

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database/partition"
)

func TestRouteGivesEachNewRowItsKeyspaceID(t *testing.T) {
	p := &Partition{Number: 3, Of: 4, renamer: partition.Number(3).Renamer()}
	for statement, routed := range map[string]string{
		"INSERT INTO waybill_t (a, b) VALUES (?,?),(?,?)": "INSERT INTO waybill_p3_t (keyspace_id, a, b) VALUES (x'c0', ?,?),(x'c0', ?,?)",
		"INSERT INTO waybill_t (a)\nVALUES (f(?)), (f(?)) ON DUPLICATE KEY UPDATE a = VALUES(a)": "INSERT INTO waybill_p3_t " +
			"(keyspace_id, a)\nVALUES (x'c0', f(?)), (x'c0', f(?)) ON DUPLICATE KEY UPDATE a = VALUES(a)",
		"SELECT f(a), (b) FROM waybill_t": "SELECT f(a), (b) FROM waybill_p3_t",
	} {
		require.Equal(t, routed, p.Route(statement))
	}
}
