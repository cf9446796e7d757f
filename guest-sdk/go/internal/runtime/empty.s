// The presence of this file lets Go declare a function without a body.
