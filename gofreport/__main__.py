from gofreport.cli import main

main(prog_name="gofreport")
