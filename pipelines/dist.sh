#!/usr/bin/env bash
# Usage, from the top of the checkout, after "make build": dist.sh VERSION OS-ARCH...
# Writes an archive of static commands for each platform to dist/, with their checksums.
set -euo pipefail

version=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p dist

# What every platform gets. The folders under share/ are those that man and the shells search.
common=$work/common
mkdir -p "$common"/share/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d,spf}
for command in cmd/spf-*; do
	name=${command#cmd/}
	"bin/$name" --manual man > "$common/share/man/man1/$name.1"
	"bin/$name" --manual bash > "$common/share/bash-completion/completions/$name"
	"bin/$name" --manual zsh > "$common/share/zsh/site-functions/_$name"
	"bin/$name" --manual fish > "$common/share/fish/vendor_completions.d/$name.fish"
done
cp pipelines/spf.mk pipelines/python/{spf,scenarios,follower}.py "$common/share/spf"
cp -R ./*.md docs "$common"

for platform; do
	name=spf-$version-$platform
	cp -R "$common" "$work/$name"
	CGO_ENABLED=0 GOOS=${platform%-*} GOARCH=${platform#*-} go build -trimpath \
		-ldflags "-s -w -X $(go list ./internal/cli).Version=$version" -o "$work/$name/bin/" ./cmd/...
	if [[ $platform == windows-* ]]; then
		archive=$name.zip
		(cd "$work" && zip -qrX "$archive" "$name")
	else
		archive=$name.tar.gz
		tar -C "$work" -czf "$work/$archive" "$name"
	fi
	mv "$work/$archive" dist/
	echo "dist/$archive"
done
(cd dist && shasum -a 256 "spf-$version"-* > "spf-$version.sha256")
