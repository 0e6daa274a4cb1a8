//go:build unix

package vitess

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// ApplyVSchema replaces a keyspace's VSchema with one in JSON, and returns once the vtgate goes by it.
// To tell when that is, it adds a vindex that no table uses.
func (c *Cluster) ApplyVSchema(ctx context.Context, keyspace, vschema string) error {
	marker := fmt.Sprint("applied_", c.lastID.Add(1))
	marked, err := withVindex(vschema, marker)
	if err != nil {
		return fmt.Errorf("the VSchema of %s: %w", keyspace, err)
	}
	if err := c.Control(ctx, "ApplyVSchema", "--vschema="+marked, keyspace); err != nil {
		return err
	}
	return retry(ctx, func() error { return c.findVindex(ctx, marker) })
}

func withVindex(vschema, name string) (string, error) {
	fields := map[string]json.RawMessage{"vindexes": json.RawMessage("{}")}
	if err := json.Unmarshal([]byte(vschema), &fields); err != nil {
		return "", err
	}
	vindexes := map[string]json.RawMessage{name: json.RawMessage(`{"type": "null"}`)}
	err := json.Unmarshal(fields["vindexes"], &vindexes)
	if err != nil {
		return "", err
	}
	if fields["vindexes"], err = json.Marshal(vindexes); err != nil {
		return "", err
	}
	text, err := json.Marshal(fields)
	return string(text), err
}

func (c *Cluster) findVindex(ctx context.Context, wanted string) error {
	db, err := open(c.Gate.Address, "")
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, "SHOW VSCHEMA VINDEXES")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var name, other string
		if err := rows.Scan(&other, &name, &other, &other, &other); err != nil || name == wanted {
			return err
		}
	}
	return errors.Join(rows.Err(), errors.New("the vtgate does not have the new VSchema"))
}
