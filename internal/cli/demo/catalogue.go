package demo

import (
	"context"

	"github.com/waybillhq/waybill"
)

// declareTypes fills the catalogue, so that the portal has a type picker and a reference.
func (d *Demo) declareTypes(ctx context.Context) error {
	const (
		schema = `{"type": "object", "required": ["order"], "properties": {"order": {"type": "object", "properties": {
			"id": {"type": "integer"}, "total": {"type": "integer"}, "currency": {"type": "string"}}}}}`
		example = `{"order": {"id": 1042, "total": 4900, "currency": "EUR"}}`
	)
	for name, description := range map[string]string{
		"order.created":  "A customer has placed an order.",
		"order.updated":  "An order's lines or address have changed.",
		"order.shipped":  "An order has left the warehouse.",
		"invoice.paid":   "An order's invoice has been paid in full.",
		"invoice.voided": "An order's invoice has been withdrawn.",
	} {
		options := waybill.EventTypeOptions{Description: description, Schema: []byte(schema), Example: []byte(example)}
		if _, err := d.client.PutEventType(ctx, name, options); err != nil {
			return err
		}
	}
	return nil
}
