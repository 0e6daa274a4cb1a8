// Package oidc logs operators in.
package oidc

import "github.com/waybillhq/waybill/pkg/storage"

type Options struct {
	Issuer, ClientID, ClientSecret string
	Scopes                         []string
	GroupsClaim                    string
	Groups                         map[storage.Scope][]string
}

func (Options) Validate(string) error { return nil }
