package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/waybillhq/waybill"
)

type rekeyCommand struct{}

func (rekeyCommand) Run(ctx context.Context, call *invocation) error {
	if err := call.LoadSecretKey(); err != nil {
		return err
	}
	if call.Client.SecretKey == "" {
		return fmt.Errorf("%w: set WAYBILL_SECRET_KEY to the new key, and WAYBILL_EXTRA_SECRET_KEYS to the old one",
			waybill.ErrInvalid)
	}
	client, err := call.openInstalled(ctx)
	if err != nil {
		return err
	}
	defer client.Close()

	result, err := client.Rekey(ctx)
	if call.json {
		err = errors.Join(err, writeJSON(call.stdout, result))
	} else {
		fmt.Fprintln(call.stdout, "Secrets encrypted anew:", result.Secrets)
		if result.Payloads > 0 {
			fmt.Fprintln(call.stdout, "Payloads encrypted anew:", result.Payloads)
		}
		for _, owner := range result.Unreadable {
			fmt.Fprintln(call.stdout, owner)
		}
	}
	if err == nil && len(result.Unreadable) > 0 {
		return fmt.Errorf("%d secrets or payloads are under a key that is not in WAYBILL_EXTRA_SECRET_KEYS, "+
			"and were left as they are", len(result.Unreadable))
	}
	return err
}
