//go:build unix

package vitess

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	_ "github.com/go-sql-driver/mysql" // The driver "mysql".

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/process"
)

const (
	cell     = "here"
	patience = 3 * time.Minute

	// account is the user and the password with which tablets reach their MySQL.
	account = "vitess"
)

// Cluster is a vtgate and all that is behind it. Each setting that Waybill could depend on has Vitess's default.
type Cluster struct {
	// Gate takes MySQL's protocol at its address, from any user.
	Gate *process.Server

	programs string
	control  *process.Server // vtctld
	topology []string        // The flags that lead to etcd.
	servers  int
	removals []func() error
}

// Start starts etcd, vtctld and vtgate. Add keyspaces with AddTablet, and Remove it afterwards.
func Start(ctx context.Context) (*Cluster, error) {
	return assemble(ctx, func(c *Cluster) (err error) {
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

// StartCombo starts vtcombo, which is a vtgate and its tablets in one process, over one MySQL. Each CREATE DATABASE then
// makes an unsharded keyspace. There is one already, named main.
func StartCombo(ctx context.Context, mysqlVersion string, mysqlFlags ...string) (*Cluster, error) {
	return assemble(ctx, func(c *Cluster) error {
		mysql, err := c.StartMySQL(ctx, mysqlVersion, mysqlFlags...)
		if err == nil {
			err = execute(ctx, fmt.Sprint("127.0.0.1:", mysql.Port), "", "CREATE DATABASE vt_main_0")
		}
		if err != nil {
			return err
		}
		c.Gate, err = c.startProgram(ctx, "vtcombo", "--mysql-server-port", slices.Concat(gateFlags, accountFlags()),
			"--db-socket="+mysql.Socket(), // Given a port, its replicas would try to follow their primary.
			`--proto-topo=cells: "`+cell+`" keyspaces: {name: "main" shards: {name: "0"}}`,
			"--dbddl-plugin=vttest", "--mycnf-server-id=1")
		if err != nil {
			return err
		}
		return c.Await(ctx, "main")
	})
}

func assemble(ctx context.Context, start func(*Cluster) error) (_ *Cluster, err error) {
	c := &Cluster{}
	if c.programs, err = build(ctx); err != nil {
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

// StartMySQL starts a server that a tablet can be put in front of. It is removed with the cluster.
func (c *Cluster) StartMySQL(ctx context.Context, version string, flags ...string) (*dbserver.Server, error) {
	c.servers++
	flags = append([]string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON", fmt.Sprint("--server-id=", c.servers)}, flags...)
	server, err := dbserver.MySQL.New(ctx, version, flags...)
	if err != nil {
		return nil, err
	}
	c.removals = append(c.removals, server.Remove)
	if err := server.Initialise(ctx); err != nil {
		return nil, err
	}
	return server, execute(ctx, fmt.Sprintf("127.0.0.1:%d", server.Port), "",
		fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY '%[1]s'; GRANT ALL ON *.* TO %[1]s WITH GRANT OPTION", account))
}

// AddTablet makes a database that exists on a server into a shard of a keyspace, as is done to take one into Vitess.
// The shard of an unsharded keyspace is "0".
func (c *Cluster) AddTablet(
	ctx context.Context, keyspace, shard string, on *dbserver.Server, database string,
) (*process.Server, error) {
	c.servers++
	alias := fmt.Sprint(cell, "-", c.servers)
	tablet, err := c.startProgram(ctx, "vttablet", "--grpc-port", slices.Concat(c.topology, accountFlags()),
		"--db-host=127.0.0.1", fmt.Sprint("--db-port=", on.Port),
		"--unmanaged", "--tablet-path="+alias, "--tablet-hostname=127.0.0.1", "--init-tablet-type=replica",
		"--init-keyspace="+keyspace, "--init-shard="+shard, "--init-db-name-override="+database,
		"--service-map=grpc-queryservice,grpc-tabletmanager,grpc-updatestream", "--health-check-interval=1s")
	if err != nil {
		return nil, err
	}
	return tablet, retry(ctx, func() error { return c.Control(ctx, "TabletExternallyReparented", alias) })
}

// Await returns once the vtgate can reach a keyspace.
func (c *Cluster) Await(ctx context.Context, keyspace string) error {
	return retry(ctx, func() error { return execute(ctx, c.Gate.Address, keyspace, "SHOW TABLES") })
}

// Control runs vtctldclient.
func (c *Cluster) Control(ctx context.Context, args ...string) error {
	return c.control.Run(ctx, append([]string{"vtctldclient", "--server=" + c.control.Address}, args...)...)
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
	c.removals = append(c.removals, etcd.Remove)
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
		s.Environment = []string{"VTDATAROOT=" + s.Folder, "HOME=" + s.Folder}
		s.ReadyLine, s.RefusesRoot = "Listening for gRPC calls", true
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	c.removals = append(c.removals, server.Remove)
	return server, nil
}

func accountFlags() (flags []string) {
	for role := range strings.FieldsSeq("app appdebug allprivs dba filtered repl") {
		flags = append(flags, "--db-"+role+"-user="+account, "--db-"+role+"-password="+account)
	}
	return flags
}

func execute(ctx context.Context, address, database, statements string) error {
	db, err := sql.Open("mysql", "root@tcp("+address+")/"+database+"?multiStatements=true")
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
