package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/cli/workload"
	"github.com/waybillhq/waybill/internal/config"
	"github.com/waybillhq/waybill/internal/secret"
)

const maxBenchEvents = 1_000_000

type benchCommand struct {
	Events int `default:"20000" placeholder:"N" help:"How many events are accepted singly, and how many are sent. Five times as many are added in batches. The default is 20000."`
}

// figure is one line of the result. The percentiles are of single calls.
type figure struct {
	Work      string  `json:"work"`
	Events    int     `json:"events"`
	PerSecond float64 `json:"per_second"`
	P50       float64 `json:"p50_ms,omitempty"`
	P99       float64 `json:"p99_ms,omitempty"`
}

func (c benchCommand) Run(ctx context.Context, call *invocation) error {
	if c.Events < 1 || c.Events > maxBenchEvents {
		return fmt.Errorf("--events is %d; it must be from 1 to %d", c.Events, maxBenchEvents)
	}
	if call.DB != config.DefaultDB && call.Client.Schema.Partitions != 0 {
		return errors.New("bench does not measure a sharded keyspace; name an unsharded one, without schema.partitions")
	}
	if call.DB == config.DefaultDB {
		folder, err := os.MkdirTemp("", "waybill-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		call.DB = "sqlite:" + filepath.Join(folder, "bench.db")
		call.remark("Measuring a temporary SQLite file. To measure a server, name a scratch database on it with --db.")
	}
	options := waybill.Options{
		SecretKey:      secret.GenerateKey(),
		MaxConnections: call.Client.MaxConnections,
		Logger:         call.logFrom(slog.LevelWarn),
		Schema:         waybill.SchemaOptions{Name: call.Client.Schema.Name},
	}
	options.Sender.AllowNetworks = []netip.Prefix{workload.Network}
	options.Sender.Concurrency = call.Client.Sender.Concurrency
	var figures []figure
	err := workload.OnScratch(ctx, call.DB, options, func(client *waybill.Client) (err error) {
		figures, err = c.measure(ctx, call, client)
		return err
	})
	if len(figures) == 0 {
		return err
	}
	return errors.Join(err, call.printFigures(figures))
}

// measure returns the figures that it has so far, also after an error.
func (c benchCommand) measure(ctx context.Context, call *invocation, client *waybill.Client) ([]figure, error) {
	send := func(ctx context.Context, client *waybill.Client, _ string, n int) (workload.Result, error) {
		return workload.Send(ctx, client, n)
	}
	var figures []figure
	for _, step := range []struct {
		work   string
		run    func(ctx context.Context, client *waybill.Client, queue string, n int) (workload.Result, error)
		events int
	}{
		{"accept singly, from 16 callers", workload.Accept, c.Events},
		{"accept in batches of 1,000", workload.Fill, 5 * c.Events},
		{"work them off", workload.Work, 6 * c.Events},
		{"emit 1 KiB singly, to signed receipt", send, c.Events},
	} {
		call.remark("Measuring: " + step.work)
		result, err := step.run(ctx, client, workload.Name, step.events)
		if ctx.Err() != nil {
			return figures, errors.New("interrupted")
		}
		if err != nil {
			return figures, fmt.Errorf("%s: %w", step.work, err)
		}
		figures = append(figures, figure{
			Work: step.work, Events: result.Events, PerSecond: result.Rate(),
			P50: float64(result.Latencies.Percentile(50)) / float64(time.Millisecond),
			P99: float64(result.Latencies.Percentile(99)) / float64(time.Millisecond),
		})
	}
	return figures, nil
}

func (call *invocation) printFigures(figures []figure) error {
	if call.json {
		return writeJSON(call.stdout, map[string][]figure{"items": figures})
	}
	rows := [][]string{{"WORK", "EVENTS", "A SECOND", "P50", "P99"}}
	for _, f := range figures {
		row := []string{f.Work, humanize.Comma(int64(f.Events)), humanize.Comma(int64(f.PerSecond)), "", ""}
		if f.P50 > 0 {
			row[3], row[4] = fmt.Sprintf("%.1f ms", f.P50), fmt.Sprintf("%.1f ms", f.P99)
		}
		rows = append(rows, row)
	}
	return terminal.Table(call.stdout, rows)
}
