package archive

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

// signatureFile signs the bytes of the manifest, which has the digest of every other file.
const signatureFile = ManifestFile + ".sig"

// Keys sign runs, and check their signatures.
type Keys struct {
	// Signer is the first private key, or nil.
	Signer crypto.Signer
	// public has those of the private keys too.
	public []crypto.PublicKey
}

// Add takes the keys in a PEM file, as openssl writes them.
func (k *Keys) Add(text []byte) error {
	before := len(k.public)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if err := k.addBlock(block); err != nil {
			return fmt.Errorf("its %.40s cannot be used: it must be an Ed25519, ECDSA or RSA key with no passphrase", block.Type)
		}
	}
	if len(k.public) == before {
		return errors.New("it holds no PEM key; make one with `openssl genpkey -algorithm ed25519`")
	}
	return nil
}

func (k *Keys) addBlock(block *pem.Block) (err error) {
	var key crypto.PublicKey
	switch block.Type {
	case "EC PARAMETERS":
		return nil
	case "PUBLIC KEY":
		key, err = x509.ParsePKIXPublicKey(block.Bytes)
	case "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(block.Bytes)
	case "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	default:
		key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	if err != nil {
		return err
	}
	if signer, isPrivate := key.(crypto.Signer); isPrivate {
		key = signer.Public()
		if k.Signer == nil {
			k.Signer = signer
		}
	}
	switch key.(type) {
	case ed25519.PublicKey, *ecdsa.PublicKey, *rsa.PublicKey:
		k.public = append(k.public, key)
		return nil
	}
	return errors.ErrUnsupported
}

func (k *Keys) sign(text []byte) ([]byte, error) {
	hash := crypto.SHA256
	if _, signsWholeText := k.Signer.(ed25519.PrivateKey); signsWholeText {
		hash = 0
	}
	return crypto.SignMessage(k.Signer, rand.Reader, text, hash)
}

func (k *Keys) signed(text, signature []byte) bool {
	digest := sha256.Sum256(text)
	return slices.ContainsFunc(k.public, func(key crypto.PublicKey) bool {
		switch key := key.(type) {
		case ed25519.PublicKey:
			return ed25519.Verify(key, text, signature)
		case *ecdsa.PublicKey:
			return ecdsa.VerifyASN1(key, digest[:], signature)
		case *rsa.PublicKey:
			return rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], signature) == nil
		}
		return false
	})
}

// The faults of a signature.
var (
	errUnsigned     = errors.New("is not signed")
	errBadSignature = errors.New("was changed, or is signed with another key")
)

// checkSignature tests the manifest that was read before, so that it cannot be swapped in between. Any other error may pass.
func (a Archive) checkSignature(ctx context.Context, run Run, keys *Keys) error {
	folder := run.ID
	if run.OnlyInLatest {
		folder = latestFolder
	}
	signature, err := store.ReadFile(ctx, a, path.Join(folder, signatureFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errUnsigned
	case err != nil:
		return err
	case run.Err != nil || !keys.signed([]byte(run.text), signature):
		return errBadSignature
	}
	return nil
}

// SignedSince returns since when all the state that a new run takes from these runs has been signed, or zero if some is not.
// Without it, the new run's signature would vouch for whatever someone had put in the archive.
func (a Archive) SignedSince(ctx context.Context, runs Runs, keys *Keys) (since time.Time, err error) {
	for _, run := range runs {
		switch err := a.checkSignature(ctx, run, keys); {
		case errors.Is(err, errUnsigned) || errors.Is(err, errBadSignature):
			return time.Time{}, nil
		case err != nil:
			return time.Time{}, err
		case run.SignedSince.After(since):
			since = run.SignedSince
		}
	}
	return since, nil
}
