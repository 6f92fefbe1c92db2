"""How `lextrace run` enters a program. Its modules import nothing else of lextrace."""
