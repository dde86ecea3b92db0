package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"partitioner/internal/outage"
)

// ErrStartOver marks a fault that is mended by rebuilding from committed offsets.
var ErrStartOver = errors.New("starting over from committed offsets")

// ErrDenied marks a missing ACL.
var ErrDenied = errors.New("permission denied")

// outageName is what operators are told that the pipeline waits for.
const outageName = "Kafka"

// remedies holds the answers that no retry will change.
var remedies = map[*kerr.Error]string{
	kerr.SaslAuthenticationFailed:           "Kafka refused the credentials: check kafka.sasl",
	kerr.UnsupportedSaslMechanism:           "the broker does not offer this kafka.sasl.mechanism",
	kerr.IllegalSaslState:                   "the listener does not expect SASL: check kafka.sasl and the port",
	kerr.TopicAuthorizationFailed:           "an ACL on the topic is missing",
	kerr.GroupAuthorizationFailed:           "an ACL is missing: allow Read on the group",
	kerr.TransactionalIDAuthorizationFailed: "an ACL is missing: allow Write on the transactional ids that begin with the group's name",
	kerr.ClusterAuthorizationFailed:         "an ACL on the cluster is missing",
	kerr.InvalidTransactionTimeout:          "kafka.transaction_timeout is above the broker's transaction.max.timeout.ms",
	kerr.InvalidSessionTimeout:              "kafka.session_timeout is outside the broker's group.min.session.timeout.ms and group.max.session.timeout.ms",
	kerr.InconsistentGroupProtocol:          "another kind of consumer uses the group: stop it, or choose another group",
	kerr.UnsupportedVersion:                 "the broker is too old",
	kerr.UnsupportedCompressionType:         "the broker does not accept this kafka.compression",
}

// permanent explains err if only a person can mend it, and otherwise returns nil.
func permanent(doing string, err error) error {
	if code, ok := errors.AsType[*kerr.Error](err); ok && remedies[code] != "" {
		return fmt.Errorf("%s: %s (%w)", doing, remedies[code], shortCode{code})
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%s: the broker's certificate is not trusted: check kafka.tls (%w)", doing, err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fmt.Errorf("%s: the listener does not speak TLS: check kafka.tls and the port (%w)", doing, err)
	}
	// crypto/tls has no type for an alert that it received.
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" && strings.Contains(alert.Error(), "certificate") {
		return fmt.Errorf("%s: the broker wants a client certificate that it trusts: check kafka.tls (%w)", doing, err)
	}
	return nil
}

// shortCode prints a Kafka error without its general description.
type shortCode struct{ code *kerr.Error }

func (s shortCode) Error() string { return s.code.Message }
func (s shortCode) Unwrap() error { return s.code }

func (s shortCode) Is(target error) bool {
	return target == ErrDenied && strings.HasSuffix(s.code.Message, "_AUTHORIZATION_FAILED")
}

// passing reports whether the same request may succeed later.
func passing(err error) bool {
	code, answered := errors.AsType[*kerr.Error](err)
	return !answered || code.Retriable || code == kerr.ConcurrentTransactions || code == kerr.ReassignmentInProgress
}

// ask runs a request until it succeeds, or fails in a way that waiting will not mend.
func ask(ctx context.Context, doing string, request func() error) error {
	return outage.Wait(ctx, outageName, func() error {
		err := request()
		if err == nil {
			return nil
		}
		if explained := permanent(doing, err); explained != nil {
			return explained
		}
		err = fmt.Errorf("%s: %w", doing, err)
		if passing(err) || errors.Is(err, kerr.UnknownServerError) || errors.Is(err, kerr.InvalidReplicationFactor) { // too few brokers are up
			return outage.Retry(err)
		}
		return err
	})
}

// startOver wraps a fault in ErrStartOver, unless it is permanent.
func startOver(doing string, err error) error {
	if explained := permanent(doing, err); explained != nil {
		return explained
	}
	return fmt.Errorf("%s: %w; %w", doing, err, ErrStartOver)
}
