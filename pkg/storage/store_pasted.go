package storage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// People paste lists and secrets, with white space and quotes. Each method that takes options removes those first, and
// only once, so the API, the console, the command line and the configuration file need no rule of their own.

func (o SubscriptionOptions) tidied() SubscriptionOptions {
	o.EventTypes, o.Headers = routing.Typed(o.EventTypes), tidyHeaders(o.Headers)
	o.Secret, o.SecretRef = tidySecret(o.Secret), tidyRef(o.SecretRef)
	o.SupersedeTypes, o.Sources = routing.Typed(o.SupersedeTypes), tidyNames(o.Sources)
	o.Filter, o.Transform, o.Description = tidyFilter(o.Filter), o.Transform.tidied(), paste.Trim(o.Description)
	o.URL, o.Credentials = endpoint.MoveLogin(o.URL, tidyHeaders(o.Credentials))
	return o
}

func (c SubscriptionChange) tidied() SubscriptionChange {
	if c.EventTypes != nil {
		c.EventTypes = new([]string(routing.Typed(*c.EventTypes)))
	}
	if c.SupersedeTypes != nil {
		c.SupersedeTypes = new([]string(routing.Typed(*c.SupersedeTypes)))
	}
	if c.Headers != nil {
		c.Headers = new(tidyHeaders(*c.Headers))
	}
	if c.Sources != nil {
		c.Sources = new(tidyNames(*c.Sources))
	}
	if c.Filter != nil {
		c.Filter = new(tidyFilter(*c.Filter))
	}
	if c.Transform != nil {
		c.Transform = new(c.Transform.tidied())
	}
	if c.Description != nil {
		c.Description = new(paste.Trim(*c.Description))
	}
	if c.Credentials != nil {
		c.Credentials = new(tidyHeaders(*c.Credentials))
	}
	return c
}

func (t Transform) tidied() Transform {
	return Transform{Body: paste.Trim(t.Body), Headers: tidyHeaders(t.Headers)}
}

// tidyFilter also removes quotes around the whole, since text alone could never be a filter.
func tidyFilter(text string) string {
	return paste.Value(text)
}

// tidyNames leaves one empty name for blank ones, which is refused. No name at all would mean something else.
func tidyNames(items []string) (names []string) {
	for _, item := range items {
		words := paste.Words(item)
		if len(words) == 0 {
			words = []string{""}
		}
		names = append(names, words...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (o ConsumerOptions) tidied() ConsumerOptions {
	o.EventTypes, o.Filter = routing.Typed(o.EventTypes), tidyFilter(o.Filter)
	return o
}

func (o SourceOptions) tidied() SourceOptions {
	o.Secret, o.TypeSuffixPath = tidySecret(o.Secret), paste.Value(o.TypeSuffixPath)
	o.SubjectPaths, o.QueryParameters = tidyItems(o.SubjectPaths), tidyItems(o.QueryParameters)
	o.SupersedeTypes = routing.Typed(o.SupersedeTypes)
	return o
}

func (r Rotation) tidied() Rotation {
	r.Secret, r.SecretRef = tidySecret(r.Secret), tidyRef(r.SecretRef)
	return r
}

func (o KeyOptions) tidied() KeyOptions {
	o.Scopes, o.Queues = tidyItems(o.Scopes), tidyNames(o.Queues)
	return o
}

func tidyItems[T ~string](items []T) []T {
	if len(items) == 0 {
		return items
	}
	return slicex.Map(items, func(item T) T { return T(paste.Value(string(item))) })
}

// tidyHeaders leaves quotes, which belong to the values of some headers.
func tidyHeaders(headers map[string]string) map[string]string {
	headers = maps.Clone(headers)
	for name, value := range headers {
		headers[name] = paste.Trim(value)
	}
	return headers
}

// tidySecret leaves a blank one for checkSecretText to refuse. An empty one would ask to keep or generate a secret.
// Quotes can be part of any secret that is not in the standard form, so those stay. See [withUnquoted].
func tidySecret(text string) string {
	if bare := paste.Value(text); strings.HasPrefix(bare, "whsec_") {
		return bare
	}
	return cmp.Or(paste.Trim(text), text)
}

func tidyRef(text string) string {
	return cmp.Or(paste.Value(text), text)
}

// withUnquoted adds what each secret is without its quotes, since a provider may have been given either.
func withUnquoted(secrets []string) []string {
	for _, secret := range secrets {
		if bare := paste.Value(secret); bare != secret && bare != "" {
			secrets = append(secrets, bare)
		}
	}
	return secrets
}

func checkSecretText(text string) error {
	if text != "" && paste.Value(text) == "" {
		return errorf(ErrInvalid, "the secret has only white space or quotes")
	}
	return check.Text("secret", text, maxSecret)
}
