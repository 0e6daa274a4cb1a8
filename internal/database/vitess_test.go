package database

import (
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

func TestAVtgatesErrorsAreKnownByTheirOwnWords(t *testing.T) {
	for _, c := range []struct {
		number  uint16
		message string
		want    Fault
	}{
		{1105, "target: app.-80.primary: no healthy tablet available", Stale},
		{1105, `something else: Sql: "insert into t values ('no healthy tablet')"`, Other},
		{1815, "VT13001: [BUG] unexpected 'autocommitted' state in transaction", Stale},
		{1815, "VT13001: [BUG] something else", Other},
		{1203, "grpc: trying to send message larger than max", TooLarge},
	} {
		require.Equal(t, c.want, vitessFault(&mysql.MySQLError{Number: c.number, Message: c.message}), c.message)
	}
}
