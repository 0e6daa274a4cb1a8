package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/spirit"
	"github.com/waybillhq/waybill/pkg/schema"
)

type schemaCommand struct {
	Plan  planCommand  `cmd:"" help:"Print the pending SQL and change nothing. Exit 0 when current, 2 when changes are pending, 1 on error."`
	Apply applyCommand `cmd:"" help:"Apply every pending change, the indexes of large tables too."`
	Print printCommand `cmd:"" help:"Print the SQL of the whole schema, for a migration tool. It needs no database."`
	Fence fenceCommand `cmd:"" help:"Shut older binaries out for good, so that newer features may be used."`

	Compress compressCommand `cmd:"" help:"Store large payloads compressed from now on, as a new database does."`

	Partition partitionCommand `cmd:"" help:"Sort a MySQL database into partitions, for a move to a sharded Vitess keyspace."`
}

// errPending is not printed. It only sets the exit status to 2.
var errPending = errors.New("changes are pending")

var errInterrupted = errors.New("interrupted; the same command goes on from here")

// ownTables is the flag that turns a command from Waybill's tables to the application's.
type ownTables struct {
	Dir *string `placeholder:"DIR" help:"Do this for your own tables, defined in DIR/{mysql,postgres,sqlite}/*.sql, and not for Waybill's."`
}

func (o ownTables) use(call *invocation) error {
	if o.Dir == nil {
		return nil
	}
	if info, err := os.Stat(*o.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("--dir: %q is not a folder", *o.Dir)
	}
	call.Client.Schema.Tables = os.DirFS(*o.Dir)
	return nil
}

type planCommand struct {
	Tables ownTables `embed:""`
}

func (p planCommand) Run(ctx context.Context, call *invocation) error {
	if err := p.Tables.use(call); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, call.Client.Schema.Timeout)
	defer cancel()
	if errors.Is(call.checkDatabaseExists(), os.ErrNotExist) {
		call.log.WarnContext(ctx, "the SQLite file does not exist yet, so this is the plan for a new one")
	}
	db, err := database.OpenToRead(ctx, call.DB)
	if err != nil {
		return err
	}
	defer db.Close()
	report, err := schema.Plan(ctx, db.SQL, call.Client.Schema)
	if err != nil {
		return err
	}
	if err := call.printReport(report); err != nil || report.Current() {
		return err
	}
	return errPending
}

func (call *invocation) printReport(report schema.Report) error {
	if call.json {
		return writeJSON(call.stdout, report)
	}
	return report.WriteSQL(call.stdout)
}

type applyCommand struct {
	Tables ownTables `embed:""`

	Spirit        string        `placeholder:"PATH" help:"Have this Spirit program build MySQL's indexes, by copying their tables."`
	SpiritTLSCA   string        `name:"spirit-tls-ca" placeholder:"FILE" help:"The certificate authority with which Spirit checks the server."`
	SpiritReplica []string      `sep:"none" placeholder:"URL" help:"Have Spirit pause while this replica lags. Repeat it for more."`
	SpiritMaxLag  time.Duration `placeholder:"D" help:"The lag at which Spirit pauses, from 10s to 4h. Its own default is 2m."`
}

// tool returns nil without --spirit.
func (a applyCommand) tool(ctx context.Context, call *invocation) (func(context.Context, string) error, error) {
	switch {
	case a.SpiritMaxLag != 0 && len(a.SpiritReplica) == 0:
		return nil, errors.New("--spirit-max-lag needs --spirit-replica")
	case a.Spirit == "" && a.SpiritTLSCA != "":
		return nil, errors.New("--spirit-tls-ca needs --spirit")
	case a.Spirit == "" && len(a.SpiritReplica) > 0:
		return nil, errors.New("--spirit-replica needs --spirit")
	case a.Spirit == "":
		return nil, nil
	}
	options := spirit.Options{
		Program: a.Spirit, URL: cmp.Or(call.Client.Schema.URL, call.DB), CAFile: a.SpiritTLSCA,
		Replicas: a.SpiritReplica, MaxLag: a.SpiritMaxLag,
		Environment: call.environment, Stdout: call.stdout, Stderr: call.stderr,
	}
	if call.json {
		options.Stdout = call.stderr
	}
	tool, err := spirit.New(ctx, options)
	if err != nil {
		return nil, err
	}
	if tool.ShowsPassword() {
		call.log.WarnContext(ctx, "Spirit takes a replica's password only on its command line, "+
			"which this machine's other users can read; use an account that can only watch replication")
	}
	return tool.Migrate, nil
}

func (a applyCommand) Run(ctx context.Context, call *invocation) error {
	if err := a.Tables.use(call); err != nil {
		return err
	}
	tool, err := a.tool(ctx, call)
	if err != nil {
		return err
	}
	options := schema.ApplyOptions{Options: call.Client.Schema, Tool: tool}
	db, err := database.Open(ctx, call.DB, database.SchemaConnections)
	if err != nil {
		return err
	}
	defer db.Close()
	report, err := schema.Apply(ctx, db.SQL, options)
	own := options.Tables != nil
	if err == nil && !own && !db.Vitess { // It has no triggers.
		err = adoptTracked(ctx, db, call)
	}
	if err == nil && !own && report.Current() {
		call.recordDDL(ctx, "schema.apply", fmt.Sprint("version ", report.DatabaseVersion))
	}
	switch {
	case ctx.Err() != nil:
		return errInterrupted
	case err != nil:
		return err
	case !report.Current():
		definition := "Waybill's"
		if own {
			definition = "the files"
		}
		drift := fmt.Errorf("all that can be added has been, "+
			"but the objects above differ from %s and need a change by hand", definition)
		return errors.Join(drift, call.printReport(report))
	case call.json || len(report.Skipped) > 0:
		return call.printReport(report)
	case own:
		return call.writeLine("The schema is current.")
	}
	return call.writeLine(fmt.Sprintf("The schema is current, at version %d.", report.DatabaseVersion))
}

type fenceCommand struct {
	DryRun bool `help:"Print the SQL, and change nothing."`
}

func (fenceCommand) Help() string {
	return "Run it when every process has been upgraded. Older binaries stop acting and cannot start again, " +
		"so there is no rolling back. It is safe to interrupt and to repeat."
}

func (f fenceCommand) Run(ctx context.Context, call *invocation) error {
	db, err := call.openExisting(ctx, database.SchemaConnections)
	if err != nil {
		return err
	}
	defer db.Close()
	report, err := schema.Fence(ctx, db.SQL, schema.FenceOptions{Options: call.Client.Schema, DryRun: f.DryRun})
	if err == nil && !f.DryRun {
		call.recordDDL(ctx, "schema.fence", fmt.Sprint("version ", report.DatabaseVersion))
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return errInterrupted
	case err != nil:
		return err
	case f.DryRun || call.json:
		return call.printReport(report)
	}
	return call.writeLine("The fence is raised. Older binaries are shut out, and all features work.")
}

type printCommand struct {
	Dialect string `required:"" placeholder:"D" help:"mysql, postgres or sqlite."`

	Tables ownTables `embed:""`

	VSchema bool   `name:"vschema" help:"Print the VSchema of a sharded Vitess keyspace instead. It needs --schema-partitions."`
	Merge   string `placeholder:"FILE" help:"Keep all else of this VSchema, which is from vtctldclient GetVSchema."`
	Vindex  string `placeholder:"NAME" help:"The vindex that places your own rows: one in --merge, or a type. The default is xxhash."`
}

func (p printCommand) Run(call *invocation) error {
	if p.VSchema {
		return p.printVSchema(call)
	}
	if p.Merge != "" || p.Vindex != "" {
		return errors.New("--merge and --vindex need --vschema")
	}
	if err := p.Tables.use(call); err != nil {
		return err
	}
	return schema.PrintTables(call.stdout, p.Dialect, call.Client.Schema)
}

func (p printCommand) printVSchema(call *invocation) (err error) {
	options := schema.VSchemaOptions{Partitions: call.Client.Schema.Partitions, Vindex: p.Vindex}
	switch {
	case options.Partitions == 0 || p.Dialect != string(database.MySQL):
		return errors.New("--vschema needs --dialect mysql and --schema-partitions")
	case p.Tables.Dir != nil:
		return errors.New("--vschema is only for Waybill's tables, and cannot have --dir")
	case p.Merge == "":
		call.remark("ApplyVSchema replaces a keyspace's whole VSchema. If yours has other tables, keep them with --merge.")
	default:
		if options.Existing, err = os.ReadFile(p.Merge); err != nil {
			return fmt.Errorf("--merge: %w", err)
		}
	}
	return schema.PrintVSchema(call.stdout, options)
}
