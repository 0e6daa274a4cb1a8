// Package vitess runs real Vitess on loopback, for tests. It builds the programs from Vitess's Go module, outside
// Waybill's, and takes MySQL and etcd from conda-forge.
package vitess
