//go:build !linux

package kerberos

func readKeyring(string) (cache, error) { return cache{}, errForeignCache }
