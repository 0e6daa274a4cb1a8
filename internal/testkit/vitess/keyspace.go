//go:build unix

package vitess

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/process"
)

// The usual shards. A keyspace with OneShard is sharded all the same.
var (
	Unsharded  = []string{"0"}
	OneShard   = []string{"-"}
	TwoShards  = []string{"-80", "80-"}
	FourShards = []string{"-40", "40-80", "80-c0", "c0-"}
)

// Keyspace describes one that is to be made. If it is sharded, it begins with a VSchema that says only that.
type Keyspace struct {
	Name string

	// Shards are TwoShards by default.
	Shards []string
}

func (k Keyspace) shards() []string {
	if len(k.Shards) == 0 {
		return TwoShards
	}
	return k.Shards
}

// Shard is a database of MySQL's that has some of a keyspace's rows.
type Shard struct {
	Name, Database string
	MySQL          *dbserver.Server

	// Tablet is nil in vtcombo.
	Tablet *process.Server
}

// URL leads straight to the shard's database, past Vitess.
func (s *Shard) URL() string {
	return "mysql://root@" + addressOf(s.MySQL) + "/" + s.Database
}

func createShard(ctx context.Context, on *dbserver.Server, keyspace, name string) (*Shard, error) {
	shard := &Shard{Name: name, Database: "vt_" + keyspace + "_" + strings.ReplaceAll(name, "-", "_"), MySQL: on}
	return shard, execute(ctx, addressOf(on), "", "CREATE DATABASE "+shard.Database)
}

// Shards returns those that serve a keyspace now, in the order in which they were named.
func (c *Cluster) Shards(keyspace string) []*Shard {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.shards[keyspace])
}

func (c *Cluster) setShards(keyspace string, shards []*Shard) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shards[keyspace] = shards
}

// AddKeyspace starts a MySQL and a tablet for each shard, and returns once the vtgate can reach them.
func (c *Cluster) AddKeyspace(ctx context.Context, keyspace Keyspace) error {
	if err := c.Control(ctx, "CreateKeyspace", keyspace.Name); err != nil {
		return err
	}
	shards, err := c.startShards(ctx, keyspace.Name, keyspace.shards())
	if err != nil {
		return err
	}
	c.setShards(keyspace.Name, shards)
	return c.openKeyspace(ctx, keyspace)
}

func (c *Cluster) openKeyspace(ctx context.Context, keyspace Keyspace) error {
	if !slices.Equal(keyspace.Shards, Unsharded) {
		if err := c.ApplyVSchema(ctx, keyspace.Name, `{"sharded": true}`); err != nil {
			return err
		}
	}
	return c.Await(ctx, keyspace.Name)
}

func (c *Cluster) startShards(ctx context.Context, keyspace string, names []string) ([]*Shard, error) {
	shards := make([]*Shard, len(names))
	var starting errgroup.Group
	for i, name := range names {
		starting.Go(func() error {
			server, err := c.StartMySQL(ctx, shardVersion)
			if err != nil {
				return err
			}
			if shards[i], err = createShard(ctx, server, keyspace, name); err != nil {
				return err
			}
			return c.startTablet(ctx, keyspace, shards[i])
		})
	}
	return shards, starting.Wait()
}

// AddTablet makes a database that exists on a server into a shard of a keyspace, as is done to take one into Vitess.
// The shard of an unsharded keyspace is "0".
func (c *Cluster) AddTablet(
	ctx context.Context, keyspace, name string, on *dbserver.Server, database string,
) (*process.Server, error) {
	shard := &Shard{Name: name, Database: database, MySQL: on}
	if err := c.startTablet(ctx, keyspace, shard); err != nil {
		return nil, err
	}
	c.setShards(keyspace, append(c.Shards(keyspace), shard))
	return shard.Tablet, nil
}

func (c *Cluster) startTablet(ctx context.Context, keyspace string, shard *Shard) (err error) {
	alias, port := fmt.Sprint(cell, "-", c.lastID.Add(1)), shard.MySQL.Port
	if c.Intercept != nil {
		c.mu.Lock() // Tablets start side by side.
		port = c.Intercept(shard)
		c.mu.Unlock()
	}
	shard.Tablet, err = c.startProgram(ctx, "vttablet", "--grpc-port", slices.Concat(c.topology, accountFlags()),
		"--db-host=127.0.0.1", fmt.Sprint("--db-port=", port),
		"--unmanaged", "--tablet-path="+alias, "--tablet-hostname=127.0.0.1", "--init-tablet-type=replica",
		"--init-keyspace="+keyspace, "--init-shard="+shard.Name, "--init-db-name-override="+shard.Database,
		"--service-map=grpc-queryservice,grpc-tabletmanager,grpc-updatestream", "--health-check-interval=1s")
	if err != nil {
		return err
	}
	return retry(ctx, func() error { return c.Control(ctx, "TabletExternallyReparented", alias) })
}

// CreateTables runs a script on each shard's MySQL. Through the vtgate, a tablet would read its schema anew for each table.
func (c *Cluster) CreateTables(ctx context.Context, keyspace, script string) error {
	for _, shard := range c.Shards(keyspace) {
		if err := execute(ctx, addressOf(shard.MySQL), shard.Database, script); err != nil {
			return err
		}
	}
	return c.Control(ctx, "ReloadSchemaKeyspace", "--include-primary", keyspace)
}

// Await returns once the vtgate can reach every shard of a keyspace. Call it after starting a vtgate or a tablet again.
func (c *Cluster) Await(ctx context.Context, keyspace string) error {
	return retry(ctx, func() error {
		err := execute(ctx, c.Gate.Address, keyspace, "SHOW TABLES")
		for _, shard := range c.Shards(keyspace) {
			err = errors.Join(err, execute(ctx, c.Gate.Address, keyspace+":"+shard.Name, "SHOW TABLES"))
		}
		return err
	})
}
