package sdks

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// writeExamples saves each of the manual's blocks of code in a language, under the name in its first line.
func writeExamples(language, folder string) error {
	manual, err := os.ReadFile(filepath.Join(checkout, "docs", "sdks.md"))
	if err != nil {
		return err
	}
	for _, block := range regexp.MustCompile("(?ms)^```"+language+"\n(\\S+ (\\S+)\n.*?)^```$").FindAllSubmatch(manual, -1) {
		if err := os.WriteFile(filepath.Join(folder, string(block[2])), block[1], 0o600); err != nil {
			return err
		}
	}
	return nil
}

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	for _, l := range languages {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			l.require(t)
			db := dbtest.New(t, database.Postgres)
			s := newScene(t, serve(t, db), l)
			s.env = append(s.env, "DATABASE_URL="+db.URL)
			s.createQueue("orders")
			worker := s.run("worker")
			job, err := s.Enqueue(s.ctx, "orders", wire.NewJob{Payload: []byte(`{"order":42}`)})
			require.NoError(t, err)
			s.awaitState(job.ID, "completed", 1)
			worker.output.Await(t, "42")
			if l.name == golang.name {
				worker.stop()
				return
			}

			s.createQueue("reports")
			s.run("reports")
			requester := s.run("request")
			require.Zero(t, requester.exitCode())
			require.Contains(t, requester.output.String(), "/reports/2030.pdf")

			lister := s.run("dead")
			require.Zero(t, lister.exitCode())
			require.Equal(t, []string{"no such queue"}, lister.lines(""))

			_, err = s.PutConsumer(s.ctx, "billing", wire.ConsumerOptions{}) // Its own registration might follow the emit.
			require.NoError(t, err)
			consumer := s.run("billing")
			db.Exec(t, "CREATE TABLE invoices (id int, paid boolean)")
			require.Zero(t, s.run("pay").exitCode())
			consumer.await(1, "invoice.paid invoices/42")
		})
	}
}
