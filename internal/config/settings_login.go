package config

import (
	"slices"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/console/oidc"
)

type oidcSettings struct {
	waybill.OIDCOptions
	admins, managers, readers, inspectors []string
}

// loginSettings are those of operators' logins through an identity provider.
func (c *Config) loginSettings() []Setting {
	o := &c.oidc
	groups := func(into *[]string) setter {
		return func(value string) error {
			*into = paste.List(value) // A group's name can have spaces.
			return nil
		}
	}
	return []Setting{
		{Path: "oidc.issuer", set: verbatim(&o.Issuer),
			Help: "The URL of an OpenID Connect provider, for logins to the console."},
		{Path: "oidc.client_id", set: verbatim(&o.ClientID), Help: "Waybill's client id there."},
		{Path: "oidc.client_secret", set: verbatim(&o.ClientSecret), Help: "Its secret."},
		{Path: "oidc.scopes", set: list(&o.Scopes, asItIs), Help: "Scopes to ask for besides openid, profile and email."},
		{Path: "oidc.groups_claim", Default: "groups", set: verbatim(&o.GroupsClaim),
			Help: "The claim of the ID token that lists a user's groups."},
		{Path: "oidc.admin_groups", set: groups(&o.admins), Help: "The groups that get the scope admin, separated by commas."},
		{Path: "oidc.subscriptions_groups", set: groups(&o.managers), Help: "Those that get subscriptions, and read with it."},
		{Path: "oidc.read_groups", set: groups(&o.readers), Help: "Those that get read."},
		{Path: "oidc.inspect_groups", set: groups(&o.inspectors), Help: "Those that get inspect, and so see no payloads."},
	}
}

func (c *Config) setOIDC() error {
	o := &c.oidc
	if o.Issuer+o.ClientID+o.ClientSecret == "" && len(slices.Concat(o.admins, o.managers, o.readers, o.inspectors)) == 0 {
		return nil
	}
	o.Groups = map[waybill.Scope][]string{
		waybill.ScopeAdmin: o.admins, waybill.ScopeSubscriptions: o.managers,
		waybill.ScopeRead: slices.Concat(o.readers, o.managers), waybill.ScopeInspect: o.inspectors,
	}
	c.API.OIDC = &o.OIDCOptions
	return oidc.Options(o.OIDCOptions).Validate(c.API.PublicURL)
}
