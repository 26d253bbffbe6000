"""kassay's worker for Gluon: Triton's, with a trivial kernel that goes through Gluon's own front end."""

from kassay_adapter import Failure, Json, installed, serve

from kassay.toolchains.triton.adapter import TritonAdapter


class GluonAdapter(TritonAdapter):
    trivial_source = "kassay.toolchains.gluon.trivial"

    def hello(self) -> Json:
        if not (installed.required_folder("triton") / "experimental/gluon").is_dir():
            raise Failure("error", f"Triton {installed.version('triton')} has no Gluon")
        return super().hello()


if __name__ == "__main__":
    serve(GluonAdapter())
