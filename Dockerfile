# Run scripts/image, which builds the static programs and then this.
FROM scratch
COPY bin/image/ /
ENV PATH=/usr/local/bin HOME=/tmp
USER 65532:65532
ENTRYPOINT ["coordinator"]
