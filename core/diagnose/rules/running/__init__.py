"""Rules about what is wrong with a job now. They are host rules, since those are judged anew as time passes."""
