package console

import (
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/internal/web/manage"
	"github.com/waybillhq/waybill/pkg/storage"
)

func addSourceRoutes(site *web.Site) {
	site.Page("sources", sources)
	site.Editor("sources/new", storage.ScopeAdmin, newSource)
	site.Editor("sources/{name}/edit", storage.ScopeAdmin, editSource)
	site.Editor("sources/{name}/rotate", storage.ScopeAdmin, rotateSource)
	site.Action("sources/{name}/delete", storage.ScopeAdmin, func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		outcome := web.Outcome{Target: root + "sources", Text: "The source is deleted."}
		return outcome, store.DeleteSource(r.Context(), r.PathValue("name"))
	})
}

type sourceRow struct {
	storage.Source
	State string
}

func sources(r *web.Request) error {
	page, err := r.Store.ListSources(r.Context(), r.PageOptions())
	if err != nil {
		return err
	}
	concerns, err := manage.ConcernsOf(r, slicex.Map(page.Items, func(s storage.Source) string { return s.Name }))
	if err != nil {
		return err
	}
	rows := slicex.Map(page.Items, func(s storage.Source) sourceRow {
		return sourceRow{s, manage.StateOf(s.Queue, storage.Subscription{}, concerns[s.Name])}
	})
	return web.Show(r, "sources", "Sources", storage.Page[sourceRow]{Items: rows, Next: page.Next})
}

func newSource(r *web.Request, store *storage.Store) (*web.Editor, error) {
	var name string
	options := storage.SourceOptions{QueueOptions: storage.QueueOptions{Mode: storage.Parallel}}
	return &web.Editor{
		Title: "Add a source", Submit: "Add", Cancel: root + "sources",
		Fields: append(form.Fields{nameField(&name, "Its webhooks come to /in/NAME.")}, sourceFields(&options, true)...),
		Save: func() (web.Outcome, error) {
			_, err := store.GetSource(r.Context(), name)
			if err = refuseTaken(err); err == nil {
				_, err = store.PutSource(r.Context(), name, options)
			}
			return web.Outcome{Target: queuePath(name), Text: "The source is added."}, err
		},
	}, nil
}

func editSource(r *web.Request, store *storage.Store) (*web.Editor, error) {
	s, err := store.GetSource(r.Context(), r.PathValue("name"))
	options := storage.SourceOptions{
		Provider: s.Provider, Tolerance: s.Tolerance, Custom: s.Custom, Delay: s.Delay, SubjectPaths: s.SubjectPaths,
		TypeSuffixPath: s.TypeSuffixPath, QueryParameters: s.QueryParameters, SignedURL: s.SignedURL, FanOutOnly: s.FanOutOnly,
		Spread: s.Spread, QueueOptions: manage.QueueOptionsOf(s.Queue),
	}
	return &web.Editor{
		Title: "Edit " + s.Name, Submit: "Save", Cancel: queuePath(s.Name), Fields: sourceFields(&options, false),
		Intro: "If the configuration file declares this source, the next start puts the file's options back.",
		Save: func() (web.Outcome, error) {
			_, err := store.PutSource(r.Context(), s.Name, options)
			return web.Outcome{Target: queuePath(s.Name), Text: "The changes are saved."}, err
		},
	}, err
}

func sourceFields(o *storage.SourceOptions, isNew bool) form.Fields {
	providers := append([]form.Option{{Label: "none: a queue for jobs"}}, form.OptionsOf(provider.Names()...)...)
	for i, option := range providers {
		if option.Value == "none" {
			providers[i].Label = "none: anybody may post"
		}
	}
	secret := form.Field{Name: "secret", Label: "Secret", Kind: form.Password, Hint: "The one that the provider signs with."}
	if !isNew {
		secret.Hint = "Leave it empty to keep the stored one. A new one here replaces it at once."
	}
	return slices.Concat(
		form.Fields{
			form.Bind(&o.Provider, form.Text, form.Field{
				Name: "provider", Label: "Provider", Kind: form.Select, Options: providers,
			}),
			form.Bind(&o.Secret, form.Text, secret),
			form.Bind(&o.URL, form.Text, form.Field{
				Name: "url", Label: "Forward to", Hint: "A URL. Without one, workers claim.",
			}),
			form.Bind(&o.FanOutOnly, form.Bool, form.Field{
				Name: "fan_out_only", Label: "Give its events only to the subscriptions that name it", Kind: form.Checkbox,
			}),
		},
		form.Folded("Labels and verification",
			form.Bind(&o.SubjectPaths, form.Words, form.Field{
				Name: "subject_paths", Label: "Subject paths", Hint: "Such as repository.id.",
			}),
			form.Bind(&o.TypeSuffixPath, form.Text, form.Field{
				Name: "type_suffix_path", Label: "Type suffix path", Hint: "Such as action.",
			}),
			form.Bind(&o.QueryParameters, form.Words, form.Field{Name: "query_parameters", Label: "Query parameters to keep"}),
			form.Bind(&o.Delay, form.Duration, form.Field{Name: "delay", Label: "Delay"}),
			form.Bind(&o.Tolerance, form.Duration, form.Field{Name: "tolerance", Label: "Tolerance of a signed time"}),
			form.Bind(&o.SignedURL, form.Text, form.Field{Name: "signed_url", Label: "URL that the provider signs"}),
			form.Bind(&o.VerifyToken, form.Text, form.Field{
				Name: "verify_token", Label: "Meta's verify token", Kind: form.Password,
			})),
		form.Folded("For the providers hmac, token and none", customFields(&o.Custom)...),
		form.Folded("Retries and limits", append(manage.QueueFields(&o.QueueOptions, isNew),
			form.Bind(&o.FairTenants, form.Bool, form.Field{
				Name: "fair_tenants", Label: "Take the jobs' tenants in turn", Kind: form.Checkbox,
			}),
			form.Bind(&o.Spread, form.Bool, form.Field{
				Name: "spread", Label: "Divide its events among the partitions", Kind: form.Checkbox,
				Hint: "It is for a sharded keyspace, and cannot be undone.",
			}))...),
	)
}

func customFields(c *storage.CustomProvider) form.Fields {
	field := func(target *string, name, hint string) *form.Field {
		label := strings.TrimSuffix(web.Sentence(strings.ReplaceAll(name, "_", " ")), ".")
		isExact := name == "prefix" || name == "separator"
		return form.Bind(target, form.Text, form.Field{Name: "custom." + name, Label: label, Hint: hint, Exact: isExact})
	}
	return form.Fields{
		field(&c.Header, "header", "It holds the signature or the token."), field(&c.Prefix, "prefix", "Spaces count."),
		field(&c.Algorithm, "algorithm", "sha256, sha1 or sha512."), field(&c.Encoding, "encoding", "hex or base64."),
		field(&c.Signed, "signed", "Such as {id}.{timestamp}.{body}."), field(&c.TimestampHeader, "timestamp_header", ""),
		field(&c.TimestampPrefix, "timestamp_prefix", ""),
		field(&c.TimestampFormat, "timestamp_format", "seconds, milliseconds or iso8601."), field(&c.Separator, "separator", ""),
		field(&c.IDHeader, "id_header", ""), field(&c.IDPath, "id_path", ""),
		field(&c.TypeHeader, "type_header", ""), field(&c.TypePath, "type_path", ""), field(&c.Username, "username", ""),
	}
}

func rotateSource(r *web.Request, store *storage.Store) (*web.Editor, error) {
	s, err := store.GetSource(r.Context(), r.PathValue("name"))
	var rotation storage.Rotation
	fields, readOverlap := manage.RotationFields(s.PreviousSecretExpiresAt)
	secret := form.Bind(&rotation.Secret, form.Text, form.Field{
		Name: "secret", Label: "New secret", Kind: form.Password, Required: true,
	})
	return &web.Editor{
		Title: "Rotate the secret of " + s.Name, Submit: "Rotate", Cancel: queuePath(s.Name),
		Fields: append(form.Fields{secret}, fields...),
		Intro:  "For a while, webhooks with either secret are taken. Give the provider the new one in that time.",
		Save: func() (_ web.Outcome, err error) {
			if rotation.Overlap, err = readOverlap(); err == nil {
				_, err = store.RotateSourceSecret(r.Context(), s.Name, rotation)
			}
			return web.Outcome{Target: queuePath(s.Name), Text: "It is rotated."}, err
		},
	}, err
}
