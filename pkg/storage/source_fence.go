package storage

import (
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/ingest"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/secret/signing"
)

// This file has what a source cannot use for as long as version 1 may run.

var providersOfVersion1 = []string{
	"", "github", "gitlab", "hmac", "none", "shopify", "slack", "standard-webhooks", "stripe", "svix", "token",
}

// unknownToVersion1 names a setting that version 1 would ignore or refuse, if the source has one.
func unknownToVersion1(providerName string, settings sourceSettings) string {
	switch custom := settings.Custom; {
	case !slices.Contains(providersOfVersion1, providerName):
		return "the provider " + providerName
	case len(settings.QueryParameters) > 0:
		return "query_parameters"
	case custom.TimestampPrefix != "":
		return "a custom timestamp_prefix"
	case custom.TimestampFormat != "":
		return "a custom timestamp_format"
	case custom.Username != "":
		return "a custom username"
	case strings.Contains(custom.Signed, "{url}"):
		return "{url} in what is signed"
	}
	return ""
}

// checkSourceSecret admits a secret that suits the provider, in every version that may run.
func (t *tx) checkSourceSecret(providerName, secret string) error {
	if err := ingest.CheckSecret(providerName, secret); err != nil {
		return err
	}
	decodedByVersion1 := slices.Contains([]string{"", "none", "standard-webhooks", "svix"}, providerName) ||
		providerName == "gitlab" && strings.HasPrefix(secret, signing.SecretPrefix)
	if !decodedByVersion1 {
		return nil
	}
	if p, _ := provider.Signer(providerName); p.OnlyVerifies(secret) || signing.IsPrivateKey(secret) {
		return t.requireFence("an Ed25519 key", 2)
	}
	return t.requirePaddingOrFence(secret)
}

// requirePaddingOrFence refuses a Standard Webhooks secret that version 1 cannot decode, for as long as that may run.
func (t *tx) requirePaddingOrFence(secret string) error {
	if signing.IsPadded(secret) {
		return nil
	}
	return t.requireFence("a secret that is not padded base64, with its = signs and no - or _,", 2)
}
