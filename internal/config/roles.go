package config

import "slices"

// Roles are the parts of waybill serve, of which a replica can run any.
var Roles = []string{"ingest", "api", "console", "relay", "sender", "reaper"}

func (c *Config) setRoles(value string) error {
	var chosen []string
	err := list(&chosen, func(name string) (role string, err error) {
		err = oneOf(&role, append([]string{"all", "none"}, Roles...)...)(name)
		return role, err
	})(value)
	c.Roles = slices.DeleteFunc(slices.Clone(Roles), func(role string) bool { return !slices.Contains(chosen, role) && !slices.Contains(chosen, "all") })
	lacks := func(role string) bool { return !slices.Contains(c.Roles, role) }
	c.API.DisableIngest, c.API.DisableV1, c.API.DisableConsole = lacks("ingest"), lacks("api"), lacks("console")
	c.Client.DisableRelay, c.Client.Sender.Disable, c.Client.DisableReaper = lacks("relay"), lacks("sender"), lacks("reaper")
	return err
}
