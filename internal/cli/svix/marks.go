package svix

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"strings"

	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// An import leaves two marks on a subscription, from which the next one knows what to do.

// origin is the endpoint that a subscription came from. It is kept in created_by, which never changes.
type origin struct {
	application, endpoint string
}

const originPrefix = "svix:"

func (o origin) String() string {
	return originPrefix + o.application + "/" + o.endpoint
}

func originOf(subscription wire.Subscription) (o origin, isImported bool) {
	ids, hasPrefix := strings.CutPrefix(subscription.CreatedBy, originPrefix)
	o.application, o.endpoint, isImported = strings.Cut(ids, "/")
	return o, hasPrefix && isImported
}

// fingerprint has digests of what was last imported and cannot be read back. It is kept in the metadata.
type fingerprint struct {
	secret string

	// headers is keyed with the secret, so that nobody can try passwords against it. A rotation thus changes it too.
	headers string

	ca string

	// gaps are those that somebody has accepted, if they have enabled the subscription since.
	gaps string
}

const fingerprintKey = "svix_import"

func fingerprintOf(e webhookEndpoint, t translation) fingerprint {
	var script string
	if e.transformation.Enabled {
		script = e.transformation.Code
	}
	return fingerprint{
		secret:  digest(e.secret.Key, "secret"),
		headers: digest(e.secret.Key, fmt.Sprintf("%q %q", t.options.Headers, t.missingHeaders)), // fmt sorts a map.
		ca:      digest(e.ID, t.options.Credentials[endpoint.TLSCA]),
		gaps:    digest(e.ID, fmt.Sprintf("%q %q", t.gaps, script)),
	}
}

func digest(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

// addedTo returns a copy of the metadata that has the fingerprint.
func (f fingerprint) addedTo(metadata map[string]string) map[string]string {
	marked := map[string]string{}
	maps.Copy(marked, metadata)
	marked[fingerprintKey] = strings.Join([]string{f.secret, f.headers, f.ca, f.gaps}, ".")
	return marked
}

// fingerprintIn returns the zero value, which differs from every endpoint's, if the metadata has none.
func fingerprintIn(metadata map[string]string) fingerprint {
	if parts := strings.Split(metadata[fingerprintKey], "."); len(parts) == 4 {
		return fingerprint{secret: parts[0], headers: parts[1], ca: parts[2], gaps: parts[3]}
	}
	return fingerprint{}
}

// withoutFingerprint returns a copy of the metadata as Svix has it.
func withoutFingerprint(metadata map[string]string) map[string]string {
	metadata = maps.Clone(metadata)
	delete(metadata, fingerprintKey)
	return metadata
}
