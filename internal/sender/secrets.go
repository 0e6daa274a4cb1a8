package sender

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/pkg/storage"
)

// SecretResolver finds the secrets that subscriptions refer to, as in a vault.
type SecretResolver interface {
	// ResolveSecret gets what follows the scheme and its colon, and has 5 seconds. It is called for each batch of
	// requests, from many goroutines, so it should cache. Its error is shown to operators, and not to tenants.
	ResolveSecret(ctx context.Context, name string) (string, error)
}

// maxSecretFile fits any credential too.
const maxSecretFile = endpoint.MaxCredentials

func withBuiltIn(resolvers map[string]SecretResolver) map[string]SecretResolver {
	all := map[string]SecretResolver{"env": environment{}, "file": files{}}
	maps.Copy(all, resolvers)
	return all
}

type environment struct{}

func (environment) ResolveSecret(_ context.Context, name string) (string, error) {
	value, ok := os.LookupEnv(name)
	if !ok {
		return "", errors.New("the variable is not set")
	}
	return paste.Value(value), nil
}

type files struct{}

func (files) ResolveSecret(_ context.Context, path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxSecretFile { // To open a pipe could take for ever.
		return "", fmt.Errorf("it is not a plain file of at most %s", units.Size(maxSecretFile))
	}
	text, err := paste.ReadFile(path, maxSecretFile)
	return paste.Value(text), err
}

// secretsOf returns every secret that a target signs with, or why one is missing.
func (s *Sender) secretsOf(ctx context.Context, target *storage.Target) (secrets []string, err error) {
	if target.Err != nil {
		return nil, target.Err
	}
	ctx, cancel := context.WithTimeout(ctx, grace/2)
	defer cancel()
	for _, stored := range target.Secrets {
		if stored.Ref != "" {
			if stored.Value, err = resolve(ctx, s.resolvers, stored.Ref); err != nil {
				return nil, fmt.Errorf("the secret %s cannot be read: %w; "+
					"make it readable, or rotate with an overlap of 0s", stored.Ref, err)
			}
		}
		secrets = append(secrets, stored.Value)
	}
	return secrets, nil
}

// ReadSecret resolves env:NAME or file:/path.
func ReadSecret(ctx context.Context, ref string) (string, error) {
	if !strings.HasPrefix(ref, "env:") && !strings.HasPrefix(ref, "file:") {
		return "", errors.New("it must look like env:NAME or file:/path")
	}
	return resolve(ctx, withBuiltIn(nil), ref)
}

func resolve(ctx context.Context, resolvers map[string]SecretResolver, ref string) (secret string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its resolver panicked: %v", cause)
		}
	}()
	scheme, name, _ := strings.Cut(ref, ":")
	if resolvers[scheme] == nil {
		return "", fmt.Errorf("this process has no resolver for %s", scheme)
	}
	if secret, err = resolvers[scheme].ResolveSecret(ctx, name); err == nil && secret == "" {
		err = errors.New("it is empty")
	}
	return secret, err
}
