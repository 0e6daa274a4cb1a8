package sqs

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
	"github.com/waybillhq/waybill/pkg/broker/internal/headers"
)

const (
	maxMessage    = units.MiB
	maxAttributes = 10
	maxName       = 256
	textType      = "String"

	// bodyAttribute is there if the body could not go as it is, and says what was done.
	bodyAttribute = "waybill-body"

	// restAttribute is a JSON object of the headers that could not be attributes.
	restAttribute = "waybill-headers"
)

// preferred are the headers that are always attributes of their own. They leave room for the two above.
var preferred = []string{
	headers.ID, "content-type", "webhook-id", "webhook-timestamp", "webhook-signature",
	"waybill-event-type", "waybill-tenant", "waybill-subject",
}

var (
	attributeName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	reservedName  = regexp.MustCompile(`^(aws|amazon)\.`)
	groupID       = regexp.MustCompile(`^[!-~]{1,128}$`)
)

func (t target) encode(m broker.Message) (entry types.SendMessageBatchRequestEntry, _ error) {
	body, encoding := encodeBody(m.Body)
	attributes, err := attributesOf(m, encoding)
	if err != nil {
		return entry, err
	}
	entry.MessageBody, entry.MessageAttributes = &body, map[string]types.MessageAttributeValue{}
	size := len(body)
	for name, value := range attributes {
		entry.MessageAttributes[name] = types.MessageAttributeValue{DataType: aws.String(textType), StringValue: &value}
		size += len(name) + len(textType) + len(value)
	}
	if size > maxMessage {
		return entry, batch.TooLarge("as SQS counts it, it", size, maxMessage)
	}
	if t.isFIFO {
		entry.MessageDeduplicationId, entry.MessageGroupId = &m.ID, aws.String(groupOf(m))
	}
	return entry, nil
}

// encodeBody makes a body that SQS takes: text of at least one character.
func encodeBody(body []byte) (text, encoding string) {
	switch {
	case len(body) == 0:
		return "-", "empty"
	case !isText(body):
		return base64.StdEncoding.EncodeToString(body), "base64"
	}
	return string(body), ""
}

// isText reports whether there are only the characters of XML, which are those that SQS allows.
func isText(text []byte) bool {
	return utf8.Valid(text) && !bytes.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

func attributesOf(m broker.Message, bodyEncoding string) (map[string]string, error) {
	attributes, rest := map[string]string{}, maps.Collect(headers.Of(m))
	if bodyEncoding != "" {
		attributes[bodyAttribute] = bodyEncoding
	}
	for name, value := range rest {
		if !isText([]byte(value)) {
			return nil, headers.Refusal(name, "is not text, which SQS requires")
		}
	}
	for _, name := range slices.Concat(preferred, slices.Sorted(maps.Keys(rest))) {
		// The last place is kept for the rest, unless this header is all of the rest.
		hasRoom := len(attributes) < maxAttributes-1 || len(attributes) < maxAttributes && len(rest) == 1
		if value := rest[name]; hasRoom && value != "" && canBeAttribute(name) {
			attributes[name] = value
			delete(rest, name)
		}
	}
	if len(rest) > 0 {
		object, err := json.Marshal(rest)
		if err != nil {
			return nil, err
		}
		attributes[restAttribute] = string(object)
	}
	return attributes, nil
}

func canBeAttribute(name string) bool {
	return len(name) <= maxName && attributeName.MatchString(name) && !reservedName.MatchString(name) &&
		name != bodyAttribute && name != restAttribute
}

// groupOf gives a message with no subject a group of its own, since it has no order to keep.
func groupOf(m broker.Message) string {
	group := cmp.Or(m.Subject, m.ID)
	if groupID.MatchString(group) {
		return group
	}
	sum := sha256.Sum256([]byte(group))
	return hex.EncodeToString(sum[:])
}
