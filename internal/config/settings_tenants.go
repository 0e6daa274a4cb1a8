package config

import (
	"fmt"
	"strconv"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/internal/portal"
)

// tenantSettings are those about an operator's customers.
func (c *Config) tenantSettings() []Setting {
	limits := &c.Client.TenantLimits
	return []Setting{
		{Path: "tenants.max_subscriptions", Default: "20000", set: count(&limits.MaxSubscriptions, 20_000),
			Help: "Most subscriptions of a tenant that has no limit of its own."},
		{Path: "tenants.api_rate", set: apiRate(limits),
			Help: "Most requests a second that such a tenant's keys and portal make to each replica. The default is no limit."},
		{Path: "catalogue.unlisted", set: optional(&c.switches.unlistedInternal, "public", "internal"),
			Help: "internal keeps types that the catalogue lacks from tenants. It is stored, and holds until serve says public."},

		{Path: "portal.url", set: checked(&c.portal.URL, checkPortalURL),
			Help: "Where customers find the portal, if that is not under public_url."},
		{Path: "portal.name", set: verbatim(&c.portal.Name), Help: "Your name, as the portal shows it."},
		{Path: "portal.logo", set: verbatim(&c.portal.Logo), Help: "Your logo: the URL of an image, or a file."},
		{Path: "portal.color", set: verbatim(&c.portal.Color), Help: "The colour of its buttons, like 2757d6."},
		{Path: "portal.back_url", set: verbatim(&c.portal.BackURL), Help: "Where its link back to your site leads."},
		{Path: "portal.frame_origins", set: list(&c.portal.FrameOrigins, asItIs),
			Help: "The origins that may show it in a frame, like https://app.example.com, separated by commas."},
	}
}

func checkPortalURL(value string) error {
	_, err := publicurl.ParsePortal(value)
	return err
}

func apiRate(into *waybill.TenantLimits) setter {
	return func(value string) (err error) {
		if into.APIRate, err = strconv.ParseFloat(value, 64); err != nil || into.APIRate == 0 {
			return fmt.Errorf("%.40q is not a number like 10 or 0.5; for no limit, leave it out", value)
		}
		return into.Validate()
	}
}

// setPortal gives its options even to a replica that does not serve it, since they say where links lead.
func (c *Config) setPortal() error {
	c.API.Portal = &c.portal
	return portal.Options(c.portal).Validate()
}
