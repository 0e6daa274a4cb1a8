//go:build unix

package vitess

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	_ "github.com/go-sql-driver/mysql" // The driver "mysql".

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/process"
)

const (
	cell     = "here"
	patience = 3 * time.Minute

	// shardVersion is that of the MySQL servers which the cluster starts for its shards.
	shardVersion = "8.4"

	// account is the user and the password with which tablets reach their MySQL.
	account = "vitess"
)

// Cluster is a vtgate and all that is behind it. Each setting that Waybill could depend on has Vitess's default.
type Cluster struct {
	// Gate takes MySQL's protocol at its address, from any user.
	Gate *process.Server

	// Intercept, if set, is given a new tablet's shard, and returns the port of a proxy to use in place of its MySQL.
	Intercept func(*Shard) (port int)

	programs string
	control  *process.Server // vtctld, or vtcombo
	topology []string        // The flags that lead to etcd.
	lastID   atomic.Int32    // Of servers, tablets, workflows and VSchemas.

	mu       sync.Mutex
	shards   map[string][]*Shard // By keyspace.
	removals []func() error
}

// Start starts etcd, vtctld and vtgate. Add keyspaces with AddKeyspace or AddTablet, and Remove it afterwards.
func Start(ctx context.Context) (*Cluster, error) {
	return assemble(ctx, []string{"vtctld", "vtctldclient", "vtgate", "vttablet"}, func(c *Cluster) (err error) {
		etcd, err := c.startEtcd(ctx)
		if err != nil {
			return err
		}
		c.topology = []string{"--topo-implementation=etcd2", "--topo-global-server-address=" + etcd, "--topo-global-root=/global"}
		c.control, err = c.startProgram(ctx, "vtctld", "--grpc-port", c.topology, "--cell="+cell, "--service-map=grpc-vtctld")
		if err != nil {
			return err
		}
		if err := c.Control(ctx, "AddCellInfo", "--root=/"+cell, "--server-address="+etcd, cell); err != nil {
			return err
		}
		c.Gate, err = c.startProgram(ctx, "vtgate", "--mysql-server-port", slices.Concat(c.topology, gateFlags),
			"--cell="+cell, "--cells-to-watch="+cell, "--enable-buffer")
		return err
	})
}

var gateFlags = []string{
	"--mysql-server-bind-address=127.0.0.1", "--mysql-auth-server-impl=none", "--tablet-types-to-wait=PRIMARY",
	"--tablet-refresh-interval=300ms", // By default, a new tablet is noticed within a minute.
}

func assemble(ctx context.Context, programs []string, start func(*Cluster) error) (_ *Cluster, err error) {
	c := &Cluster{shards: map[string][]*Shard{}}
	if c.programs, err = buildAll(ctx, programs); err != nil {
		return nil, err
	}
	if err := start(c); err != nil {
		return nil, errors.Join(err, c.Remove())
	}
	return c, nil
}

// URL leads to a keyspace through the vtgate.
func (c *Cluster) URL(keyspace string) string {
	return "mysql://root@" + c.Gate.Address + "/" + keyspace
}

// mysqlFlags are what Vitess needs, and turn durability off, since no test kills a machine.
var mysqlFlags = []string{
	"--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--max-connections=1000", "--innodb-flush-log-at-trx-commit=0",
	"--sync-binlog=0", "--innodb-doublewrite=0", "--innodb-flush-method=nosync", "--innodb-log-writer-threads=OFF",
}

// StartMySQL starts a server that a tablet can be put in front of. It is removed with the cluster.
func (c *Cluster) StartMySQL(ctx context.Context, version string, flags ...string) (*dbserver.Server, error) {
	id := fmt.Sprint("--server-id=", c.lastID.Add(1))
	server, err := dbserver.MySQL.New(ctx, version, slices.Concat(mysqlFlags, flags, []string{id})...)
	if err != nil {
		return nil, err
	}
	c.onRemove(server.Remove)
	if err := server.Initialise(ctx); err != nil {
		return nil, err
	}
	return server, execute(ctx, addressOf(server), "",
		fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY '%[1]s'; GRANT ALL ON *.* TO %[1]s WITH GRANT OPTION", account))
}

// Control runs vtctldclient.
func (c *Cluster) Control(ctx context.Context, args ...string) error {
	return c.control.Run(ctx, c.controlCommand(args)...)
}

// ask runs vtctldclient, and decodes the JSON that it prints.
func ask[Answer any](ctx context.Context, c *Cluster, args ...string) (answer Answer, _ error) {
	output, err := c.control.Output(ctx, c.controlCommand(args)...)
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(output, &answer)
}

func (c *Cluster) controlCommand(args []string) []string {
	port := c.control.Command[slices.Index(c.control.Command, "--grpc-port")+1]
	return append([]string{"vtctldclient", "--server=127.0.0.1:" + port}, args...)
}

func (c *Cluster) onRemove(remove func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removals = append(c.removals, remove)
}

// Remove stops everything, and deletes its data.
func (c *Cluster) Remove() (err error) {
	for _, remove := range slices.Backward(c.removals) {
		err = errors.Join(err, remove())
	}
	return err
}

func (c *Cluster) startEtcd(ctx context.Context) (address string, _ error) {
	programs, err := dbserver.Install(ctx, "etcd", "3")
	if err != nil {
		return "", err
	}
	etcd, err := process.Start(ctx, programs, func(s *process.Server) error {
		peerPort, err := dbserver.FreePort(ctx)
		s.Command = []string{
			"etcd", "--data-dir=data", "--listen-client-urls=http://" + s.Address, "--advertise-client-urls=http://" + s.Address,
			fmt.Sprint("--listen-peer-urls=http://127.0.0.1:", peerPort),
		}
		s.ReadyLine = "ready to serve client requests"
		return err
	})
	if err != nil {
		return "", err
	}
	c.onRemove(etcd.Remove)
	return etcd.Address, nil
}

// startProgram gives the server's own port to one flag, and a free one to each of the others that every program needs.
func (c *Cluster) startProgram(
	ctx context.Context, program, portFlag string, sharedFlags []string, flags ...string,
) (*process.Server, error) {
	server, err := process.Start(ctx, c.programs, func(s *process.Server) error {
		onLoopback := []string{program, "--bind-address=127.0.0.1", "--grpc-bind-address=127.0.0.1"}
		s.Command = slices.Concat(onLoopback, sharedFlags, flags)
		for _, flag := range []string{"--port", "--grpc-port"} {
			port, err := dbserver.FreePort(ctx)
			if err != nil {
				return err
			}
			if flag != portFlag {
				s.Command = append(s.Command, flag, strconv.Itoa(port))
			}
		}
		s.Command = append(s.Command, portFlag, strconv.Itoa(s.Port))
		// Tests are shorter of CPU than of memory.
		s.Environment = []string{"VTDATAROOT=" + s.Folder, "HOME=" + s.Folder, "GOGC=400"}
		s.ReadyLine, s.RefusesRoot = "Listening for gRPC calls", true
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	c.onRemove(server.Remove)
	return server, nil
}

func addressOf(server *dbserver.Server) string {
	return fmt.Sprint("127.0.0.1:", server.Port)
}

func accountFlags() (flags []string) {
	for role := range strings.FieldsSeq("app appdebug allprivs dba filtered repl") {
		flags = append(flags, "--db-"+role+"-user="+account, "--db-"+role+"-password="+account)
	}
	return flags
}

func open(address, database string) (*sql.DB, error) {
	return sql.Open("mysql", "root@tcp("+address+")/"+database+"?multiStatements=true")
}

func execute(ctx context.Context, address, database, statements string) error {
	db, err := open(address, database)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, statements)
	return errors.Join(err, db.Close())
}

func retry(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if err := try(); err == nil || !pause.For(ctx, 200*time.Millisecond) {
			return err
		}
	}
}
