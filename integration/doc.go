// Package integration holds the tests that need Java or a real Hadoop cluster.
// They carry the build tag "integration", and the start of a test's name says
// what it needs: TestOracle only the jars, and TestSimple, TestKerberos and
// TestHA that variant of the cluster. See docs/testing.md.
package integration
