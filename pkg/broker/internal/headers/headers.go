// Package headers says which headers a message has at any broker.
package headers

import (
	"fmt"
	"iter"

	"github.com/waybillhq/waybill/pkg/broker"
)

// ID is the header that has Message.ID, for consumers to recognise a repeat by where their broker does not.
const ID = "waybill-message-id"

// overhead is at least what any broker's protocol adds to a header's name and value.
const overhead = 8

// Of yields a message's own headers, and ID.
func Of(message broker.Message) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		if !yield(ID, message.ID) {
			return
		}
		for name, value := range message.Header {
			if name != ID && !yield(name, value) {
				return
			}
		}
	}
}

// Size is the most that a message's headers take up.
func Size(message broker.Message) (size int) {
	for name, value := range Of(message) {
		size += len(name) + len(value) + overhead
	}
	return size
}

// Refusal refuses a message for one of its headers. It does not quote the value, which may be a secret.
func Refusal(name, why string) error {
	return fmt.Errorf("%w: its header %.100q %s", broker.ErrRefused, name, why)
}
