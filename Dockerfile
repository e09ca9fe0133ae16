FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --profile dist --bin zaffre && tools/image/assemble target/dist/zaffre /image

# `docker build --target binary --output FOLDER .` gives the binary alone.
FROM scratch AS binary
COPY --from=build /image/zaffre /zaffre

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/zaffre"]
CMD ["run"]
