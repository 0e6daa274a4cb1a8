package config

import "slices"

// Roles are the parts of waybill serve, of which a replica can run any.
var Roles = []string{"ingest", "api", "console", "portal", "relay", "sender", "reaper"}

func (c *Config) setRoles(value string) error {
	parseRole := func(name string) (string, error) { return oneOf(name, append([]string{"all", "none"}, Roles...)) }
	var chosen []string
	if err := list(&chosen, parseRole)(value); err != nil {
		return err
	}
	lacks := func(role string) bool { return !slices.Contains(chosen, role) && !slices.Contains(chosen, "all") }
	c.Roles = slices.DeleteFunc(slices.Clone(Roles), lacks)
	c.API.DisableIngest, c.API.DisableV1, c.API.DisableConsole = lacks("ingest"), lacks("api"), lacks("console")
	c.Client.DisableRelay, c.Client.DisableReaper = lacks("relay"), lacks("reaper")
	c.Client.DisableScheduler = lacks("relay") // A role of its own would be missing from every list of roles in use.
	c.Client.Sender.Disable, c.API.DisablePortal = lacks("sender"), lacks("portal")
	return nil
}

// servesOnlyPortal is true of a replica that needs no admin token, and without one has no /metrics.
func (c *Config) servesOnlyPortal() bool {
	return slices.Equal(c.Roles, []string{"portal"})
}
