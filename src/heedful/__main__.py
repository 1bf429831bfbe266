from heedful.cli import main

main(prog_name="heedful")
