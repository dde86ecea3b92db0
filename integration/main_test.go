// Package integration tests the built binary against real servers.
//
//	scripts/kafka /tmp/kafka &
//	PARTITIONER_TEST_BROKERS=127.0.0.1:19092 go test ./integration
//
// Add -long for the long forms, and -seed N to repeat a seeded run.
package integration

import (
	"testing"

	"partitioner/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
